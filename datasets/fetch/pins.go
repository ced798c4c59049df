package fetch

import (
	"slices"
	"strings"
)

// An origin is one commit of a GitHub repository.
type origin struct{ repository, commit, licence string }

// A pin fixes the content of one file of a corpus.
type pin struct {
	// name is the file's place under the data folder, and path its place in
	// the origin.
	name   string
	origin origin
	path   string
	size   int64
	sha256 string
}

var (
	nestful   = origin{"IBM/NESTFUL", "053cbde0446dddd31e8293f179085e1b39ab79b5", "Apache-2.0"}
	nestools  = origin{"hhan1018/NesTools", "fb617f396d61ead9f857a48f9ea7cf12fa522450", "Apache-2.0"}
	synAE     = origin{"wsqwsq/SynAE", "0845090d24db83317c3d1b3c3ad445d00897fef9", "CC-BY-4.0 by third-party report; T1 is by Capital One"}
	tauBench  = origin{"sierra-research/tau-bench", "59a200c6d575d595120f1cb70fea53cef0632f6b", "MIT"}
	grokRuns  = origin{"ShramanPramanick/Grok_tau_Bench", "ca5b51744212a3c3c548b1b81ab9cb9d3119258a", "MIT"}
	tau2Bench = origin{"sierra-research/tau2-bench", "a2c024725189473d2d7cea3a5cfdbcc67478e41f", "MIT"}
	tau2Runs  = origin{"sierra-research/tau2-bench", "59d0fb96f4292815e1f6463fb2f139ffef47dc7f", "MIT"}
)

// serves reports whether a corpus needs the file. The runs of workbench-crm are
// judged on the database of workbench, and come under its licence.
func (p pin) serves(corpus string) bool {
	if corpus == "workbench-crm" && (strings.HasPrefix(p.name, "workbench/db/") || p.name == "workbench/LICENSE") {
		return true
	}
	return p.corpus() == corpus
}

var pins = slices.Concat(planPins, tauPins, workBenchPins, stateBenchPins)

var planPins = []pin{
	{"nestful/LICENSE", nestful, "LICENSE",
		11357, "c71d239df91726fc519c6eb72d318ec65820627232b2f796219e87dcf35d0ab4"},
	{"nestful/executable-data.json", nestful, "data/executable/executable-data.json",
		73842, "f595c1cf203349d85e1aac5a0b02f6cf0180ffa16f055b1078baac08a9359d86"},
	{"nestful/executable-spec.json", nestful, "data/executable/executable-spec.json",
		169088, "dd8597b54f4bf983e0bd915a91ea8009e74df2f4191e84244fe931eeed0f5b7b"},
	{"nestful/non-executable-glaive-data.json", nestful, "data/non-executable/non-executable-glaive-data.json",
		207418, "cd153b62ab7855d9fd2b9ba978a109711c4b0eb9875fcec77c57438f3e8fec0e"},
	{"nestful/non-executable-glaive-spec.json", nestful, "data/non-executable/non-executable-glaive-spec.json",
		60401, "a169ecb650a0c92f4e571b59909ec986c362bf6bd9c885b86009b12aba12c2be"},
	{"nestful/non-executable-sgd-data.json", nestful, "data/non-executable/non-executable-sgd-data.json",
		50358, "7bc1b53cb8de146cd06404d3bf4ca9061e056182721b2a34175455ca950c07b2"},
	{"nestful/non-executable-sgd-spec.json", nestful, "data/non-executable/non-executable-sgd-spec.json",
		77700, "ba86b205a4d0e4fa40a4f25b1c1859ca5ed9c26a9958f890e80b2d25c3fa7694"},

	{"nestools/LICENSE", nestools, "LICENSE",
		11357, "c71d239df91726fc519c6eb72d318ec65820627232b2f796219e87dcf35d0ab4"},
	{"nestools/test_data.jsonl", nestools, "data/test_data.jsonl",
		2683323, "71a77b416bdfc97ddc81baa139ea1f0adf1c884e0c2f86bd439dc503c739e643"},

	{"t1-sample/dialogues.csv", synAE, "SynDataGeneration/experimental/t1_nemo/orig_df.csv",
		368570, "1053e10c9a3d44b62043a11dd03a62846353bcbd4f637ba6e0425c9037032b59"},
}

var tauPins = []pin{
	{"tau-airline/LICENSE", tauBench, "LICENSE",
		1063, "243d23d45b80122b5ac575586ccef352fdc9c45e6d7d2605449aca8a17478b42"},
	{"tau-airline/db/flights.json", tauBench, "tau_bench/envs/airline/data/flights.json",
		2114218, "444d7565c68434a3e3fb72efd717f9f9cd5c56dce227f6f56e078f1cb0ed233a"},
	{"tau-airline/db/reservations.json", tauBench, "tau_bench/envs/airline/data/reservations.json",
		2325594, "1cf0bbc58ad984be9de7c24dba6dd27393f94cdbd482d8524f6a54db1f561a8c"},
	{"tau-airline/db/users.json", tauBench, "tau_bench/envs/airline/data/users.json",
		595947, "bd264e2a31e0fa35cdfef8987e70a0dd3776828b582fe90e7a44823a12eb4cea"},
	{"tau-airline/policy.md", tauBench, "tau_bench/envs/airline/wiki.md",
		6155, "56c335801c16e26b54f600f9db99eb04d31db477e86eb160341d5c66b796c5c8"},
	{"tau-airline/runs/LICENSE", grokRuns, "LICENSE",
		1063, "243d23d45b80122b5ac575586ccef352fdc9c45e6d7d2605449aca8a17478b42"},
	{"tau-airline/runs/gpt-4o.json", tauBench, "historical_trajectories/gpt-4o-airline.json",
		4114038, "e9e6c0297660c537f83d4fd9c476ce7a9a86ecd2784874b7bfc13be598e37bfa"},
	{"tau-airline/runs/grok-4-1-fast-reasoning.json", grokRuns, "results/tool-calling-grok-4-1-fast-reasoning-0.0_range_0--1_user-grok-4-1-fast-reasoning-llm_1129174540.json",
		2359630, "e9a2e66b6cd1bdba51d020958ca96865a35fc3b95c2d8a0d81bfc49cfb206d46"},

	{"tau-retail/LICENSE", tauBench, "LICENSE",
		1063, "243d23d45b80122b5ac575586ccef352fdc9c45e6d7d2605449aca8a17478b42"},
	{"tau-retail/db/orders.json", tauBench, "tau_bench/envs/retail/data/orders.json",
		1810945, "2598a12586d28f2d6bd16bc86f4c800029b6af18e0abb5c475ef5c869c11ced1"},
	{"tau-retail/db/products.json", tauBench, "tau_bench/envs/retail/data/products.json",
		172258, "a9eabcc1a9742c5f5288c2779acce52b9308423383ed24706bbaf0889f762a0f"},
	{"tau-retail/db/users.json", tauBench, "tau_bench/envs/retail/data/users.json",
		322932, "6f4fd104cc5e80b92166c4035315c31532c6cea52a90dcdf18425ee7f87c2b82"},
	{"tau-retail/policy.md", tauBench, "tau_bench/envs/retail/wiki.md",
		5718, "d539fd2a46a8b8dd2e934ff9ed92f43e9f6b56bc7a718db8d2803ba8ad8f6bf7"},
	{"tau-retail/runs/LICENSE", grokRuns, "LICENSE",
		1063, "243d23d45b80122b5ac575586ccef352fdc9c45e6d7d2605449aca8a17478b42"},
	{"tau-retail/runs/grok-4-1-fast-reasoning.json", grokRuns, "results/tool-calling-grok-4-1-fast-reasoning-0.0_range_0--1_user-grok-4-1-fast-reasoning-llm_1129145530.json",
		3096124, "9c5e3ced751f92449c432c5d41ed8c69113bb9390c2915d18eb4a014244a2d4f"},
	{"tau-retail/runs/grok-4-fast-non-reasoning.json", grokRuns, "results/tool-calling-grok-4-fast-non-reasoning-0.0_range_0--1_user-grok-4-fast-non-reasoning-llm_1129145156.json",
		3583805, "5e1b17360b8771ba818f54cbc400998bd8dff2f64cdabbc4c74f59cace371e00"},
	{"tau-retail/runs/grok-4-fast-reasoning.json", grokRuns, "results/tool-calling-grok-4-fast-reasoning-0.0_range_0--1_user-grok-4-fast-reasoning-llm_1129144541.json",
		3180053, "81f0752bee4ed5e4ed9e3377d665a289e2227370f54a0871f922408307fed049"},

	{"tau-telecom/LICENSE", tau2Bench, "LICENSE",
		1072, "e67c5aa0074dfcaefd3c3a1aedb94cb539234aecd15d5a972574e3200e6252fe"},
	{"tau-telecom/policy.md", tau2Bench, "data/tau2/domains/telecom/main_policy.md",
		5699, "95943844a0cf11fdf0e2842b483b81d9f9338aa53235712ed131db075d086ed7"},
	{"tau-telecom/runs/gpt-4.1.json", tau2Runs,
		"src/experiments/model_training/results/gpt-4.1_telecom_default_gpt-4.1_1trials.json",
		2726345, "72fa1a9c3488e6338c41a1fee98fe6aa48827ce195e14df354385dd6ac6285fa"},
	{"tau-telecom/tech_support_manual.md", tau2Bench, "data/tau2/domains/telecom/tech_support_manual.md",
		17589, "015a3ee49ec8c199c5e1a059c922081937b92cf3a5ea74fedbc4357816f389ba"},
}
