package smt

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/tracebench/tracebench/internal/files/atomicfile"
)

// process is a Solver that speaks to one long-lived program over pipes.
type process struct {
	name, path string
	args       []string
	timeout    time.Duration
	dumpDir    string

	mu     sync.Mutex
	cmd    *exec.Cmd // Nil when not running.
	stdin  io.WriteCloser
	reader *bufio.Reader
	script *Script // What the program holds, under the last goal,
	sent   int     // and how many bytes of it.
	model  *Model  // The only model that can still be asked.
}

func (p *process) Check(ctx context.Context, script *Script, goal Term) Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.model = nil
	if err := p.dump(script, goal); err != nil {
		return Result{Reason: err.Error()}
	}
	reply, err := p.exchange(ctx, p.load(script)+"(push 1)\n"+question(goal))
	if err != nil {
		return Result{Reason: err.Error()}
	}
	p.script, p.sent = script, len(script.text)
	switch reply {
	case "unsat":
		return Result{Status: Unsat}
	case "sat":
		m := &Model{values: map[Term]Term{}}
		m.ask = func(t Term) (Term, error) { return p.value(ctx, m, t) }
		p.model = m
		return Result{Status: Sat, Model: m}
	case "unknown":
		why, _ := p.exchange(ctx, "(get-info :reason-unknown)\n")
		return Result{Reason: fmt.Sprintf("%s gave up %.200s", p.name, why)}
	}
	// A solver may skip a command that it rejects, and answer without it.
	p.stop()
	return Result{Reason: fmt.Sprintf("got %.200q from %s, want sat or unsat", reply, p.name)}
}

// load returns the commands that bring the program up to date with the script.
func (p *process) load(script *Script) string {
	switch p.script {
	case nil:
		return preamble + string(script.text)
	case script:
		return "(pop 1)\n" + string(script.text[p.sent:])
	}
	// A pop would keep the solver's heuristic state, and a counterexample would
	// then depend on which scripts this process happened to see before.
	return "(reset)\n" + preamble + string(script.text)
}

func (p *process) value(ctx context.Context, m *Model, t Term) (Term, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.model != m {
		return Term{}, errors.New("the solver has moved on to another query")
	}
	reply, err := p.exchange(ctx, "(get-value ("+t.text+"))\n")
	if err != nil {
		return Term{}, err
	}
	v, err := parseValue(reply, t.sort)
	if err != nil {
		p.stop()
	}
	return v, err
}

// exchange sends commands of which only the last has a reply. It ends the
// program on any failure, because a solver's own time limit is only a hint.
func (p *process) exchange(ctx context.Context, commands string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if p.cmd == nil {
		if err := p.start(); err != nil {
			return "", fmt.Errorf("starting %s: %w", p.name, err)
		}
	}
	type answer struct {
		text string
		err  error
	}
	done := make(chan answer, 1)
	stdin, reader := p.stdin, p.reader
	// A failed write shows as a failed read. Writing apart from reading keeps a
	// flood of error replies from blocking both sides.
	go func() { _, _ = io.WriteString(stdin, commands) }()
	go func() {
		text, err := readReply(reader)
		done <- answer{text, err}
	}()
	var err error
	select {
	case a := <-done:
		if a.err == nil {
			return a.text, nil
		}
		err = fmt.Errorf("%s ended without an answer", p.name)
	case <-time.After(p.timeout):
		err = fmt.Errorf("%s timed out after %s; raise --solver-timeout", p.name, p.timeout)
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.stop()
	return "", err
}

func (p *process) start() (err error) {
	cmd := exec.Command(p.path, p.args...)
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err = cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.reader = cmd, bufio.NewReader(stdout)
	return nil
}

func (p *process) stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // It may have ended already.
		_ = p.cmd.Wait()         // This closes the pipes.
	}
	p.cmd, p.script, p.model = nil, nil, nil
}

func (p *process) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
	return nil
}

// dump names a query by its content, so that parallel solvers can share a folder.
func (p *process) dump(script *Script, goal Term) error {
	if p.dumpDir == "" {
		return nil
	}
	query := []byte(script.Query(goal))
	sum := sha256.Sum256(query)
	return atomicfile.WriteBytes(filepath.Join(p.dumpDir, fmt.Sprintf("%x.smt2", sum[:8])), query)
}
