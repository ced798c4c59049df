name: tracebench gate
description: Fail a change that makes a skill or method worse on the base branch's traces.

inputs:
  traces:
    description: Files or folders of traces with answer keys, one a line. They are read from the base commit.
    required: true
  method:
    description: What to score, such as skill:skills/deps or exec:./deps.py. Each revision runs in its own tree.
    required: true
  model:
    description: The model that follows a skill. Set OPENAI_BASE_URL and OPENAI_API_KEY in the step's env.
  repeats:
    description: Runs of each revision.
    default: "1"
  config:
    description: A thresholds file. It is read from the base commit.
  eval-flags:
    description: Further flags for eval, one a line, such as --temperature=0.
  base:
    description: The commit to compare with.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}

outputs:
  results:
    description: The folder that holds base.json, new.json, gate.json, gate.xml and gate.html.
    value: ${{ steps.gate.outputs.results }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        # Its cache is keyed on files in the workspace, and this action lies outside.
        cache: false

    - name: Build tracebench
      shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/tracebench/bin/" .

    # A saved cache cannot be changed, so each use of the action needs a key of its own.
    - name: Name the cache
      id: cache
      shell: bash
      env:
        GATE_SUBJECT: ${{ inputs.traces }} ${{ inputs.method }} ${{ inputs.model }} ${{ inputs.eval-flags }}
      run: |
        prefix="tracebench-answers-$(git hash-object --stdin <<<"$GATE_SUBJECT")-"
        echo "prefix=$prefix" >>"$GITHUB_OUTPUT"
        echo "key=$prefix$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$RANDOM" >>"$GITHUB_OUTPUT"

    - name: Restore the model's answers
      if: inputs.model != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tracebench/answers
        key: ${{ steps.cache.outputs.key }}
        restore-keys: ${{ steps.cache.outputs.prefix }}

    - name: Score both revisions and gate
      id: gate
      shell: bash
      env:
        GATE_TRACES: ${{ inputs.traces }}
        GATE_METHOD: ${{ inputs.method }}
        GATE_MODEL: ${{ inputs.model }}
        GATE_REPEATS: ${{ inputs.repeats }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_EVAL_FLAGS: ${{ inputs.eval-flags }}
        GATE_BASE: ${{ inputs.base }}
        TRACEBENCH_CACHE: ${{ runner.temp }}/tracebench/answers
      run: PATH="$RUNNER_TEMP/tracebench/bin:$PATH" bash "$GITHUB_ACTION_PATH/scripts/action"

    - name: Save the model's answers
      if: always() && inputs.model != '' && steps.gate.outcome != 'skipped'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tracebench/answers
        key: ${{ steps.cache.outputs.key }}
