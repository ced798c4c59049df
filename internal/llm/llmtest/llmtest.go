// Package llmtest is a loopback OpenAI-compatible server whose answers are
// scripted. They are not a model's.
package llmtest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	openai "github.com/sashabaranov/go-openai"
)

// The tokens that every answer declares.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// A Request is what the server received.
type Request struct {
	openai.ChatCompletionRequest
	// Number counts the server's requests from 0.
	Number int
	Header http.Header
	Body   string
}

// A Reply is what the server does about a request.
type Reply struct {
	// Content is the answer, or with a Status, the error's message.
	Content   string
	Status    int
	Header    http.Header
	Truncated bool
	// Hang withholds any response until the client gives up.
	Hang bool
	// Calls are tool calls, each a name and the text of its arguments.
	Calls [][2]string
	// Body, if set, is the whole response.
	Body string
}

// A Server lasts as long as its test.
type Server struct {
	// URL is the value for OPENAI_BASE_URL.
	URL string

	mu       sync.Mutex
	requests []Request
}

// Script gives the replies in order, and then the last one again and again.
func Script(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply { return replies[min(r.Number, len(replies)-1)] }
}

// New starts a server. It may call answer from several goroutines.
func New(t testing.TB, answer func(Request) Reply) *Server {
	s := new(Server)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		req := Request{Header: r.Header, Body: string(body)}
		if err != nil || json.Unmarshal(body, &req.ChatCompletionRequest) != nil {
			http.Error(w, "not a chat request", http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		req.Number = len(s.requests)
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		if reply := answer(req); reply.Hang {
			<-r.Context().Done()
		} else {
			reply.write(w)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Requests returns what has been received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (r Reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	if r.Body != "" {
		w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
		_, _ = io.WriteString(w, r.Body)
		return
	}
	if r.Status != 0 {
		w.WriteHeader(r.Status)
		_ = json.NewEncoder(w).Encode(openai.ErrorResponse{Error: &openai.APIError{Message: r.Content}})
		return
	}
	choice := openai.ChatCompletionChoice{
		Message:      openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: r.Content},
		FinishReason: openai.FinishReasonStop,
	}
	for _, call := range r.Calls {
		choice.Message.ToolCalls = append(choice.Message.ToolCalls, openai.ToolCall{Function: openai.FunctionCall{Name: call[0], Arguments: call[1]}})
		choice.FinishReason = openai.FinishReasonToolCalls
	}
	if r.Truncated {
		choice.FinishReason = openai.FinishReasonLength
	}
	_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
		Choices: []openai.ChatCompletionChoice{choice},
		Usage:   openai.Usage{PromptTokens: InputTokens, CompletionTokens: OutputTokens},
	})
}
