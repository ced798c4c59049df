package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/tracebench/tracebench/internal/parallel"
)

// maxBatch is the most texts in one request.
const maxBatch = 32

// Embed returns a vector for each text, all of one length. A blank text, which
// servers refuse, is not sent and gets zeros. The order of the texts changes no
// request, so it changes no vector and misses no cached answer.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float64, error) {
	type answer struct {
		texts   []string
		vectors [][]float64
		err     error
	}
	texts = veiledTexts(texts)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	byText, size := map[string][]float64{}, 0
	for a := range parallel.Map(slices.Values(batches(texts)), c.cfg.Concurrency, func(batch []string) answer {
		vectors, err := c.embed(ctx, batch)
		return answer{batch, vectors, err}
	}) {
		if a.err == nil && size != 0 && len(a.vectors[0]) != size {
			a.err = fmt.Errorf("got vectors of %d and of %d dimensions, want one length: if the model changed, give another --cache", size, len(a.vectors[0]))
		}
		if a.err != nil {
			cancel() // Leaving the loop may wait for the requests in flight.
			return nil, fmt.Errorf("embeddings: %w", a.err)
		}
		size = len(a.vectors[0])
		for i, text := range a.texts {
			byText[text] = a.vectors[i]
		}
	}
	if size == 0 && len(texts) > 0 {
		return nil, errors.New("embeddings: got only blank texts, want something to embed")
	}
	vectors := make([][]float64, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float64, size)
		copy(vectors[i], byText[text])
	}
	return vectors, nil
}

// batches also cuts where a text's hash says so. One text more then changes the
// batches near it only, and the others stay cached.
func batches(texts []string) [][]string {
	var all [][]string
	var batch []string
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if batch = append(batch, text); len(batch) == maxBatch || crc32.ChecksumIEEE([]byte(text))%maxBatch == 0 {
			all, batch = append(all, batch), nil
		}
	}
	if len(batch) > 0 {
		all = append(all, batch)
	}
	return all
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float64, error) {
	body, err := c.embeddingBody(texts)
	if err != nil {
		return nil, err
	}
	fetch := func() ([][]float64, Usage, error) { return c.fetchVectors(ctx, texts) }
	vectors, _, err := do(c, call[[][]float64]{path: "embeddings", body: body, fetch: fetch})
	return vectors, err
}

func (c *Client) embeddingBody(texts []string) ([]byte, error) {
	return json.Marshal(openai.EmbeddingRequest{
		Input: texts, Model: openai.EmbeddingModel(c.cfg.Model), EncodingFormat: openai.EmbeddingEncodingFormatFloat,
	})
}

// shortestSplit is a length in bytes that fits every model. A server that calls
// less too long means something else.
const shortestSplit = 128

// fetchVectors halves what the server finds too long: first the batch, then a
// text. Only the server knows its model's limit and how it counts tokens.
func (c *Client) fetchVectors(ctx context.Context, texts []string) (vectors [][]float64, used Usage, err error) {
	body, err := c.embeddingBody(texts)
	if err != nil {
		return nil, used, err
	}
	err = c.send(ctx, "embeddings", body, func(response []byte) (err error) {
		vectors, used, err = parseEmbeddings(response, len(texts))
		return err
	})
	f, failed := errors.AsType[*failure](err)
	switch {
	case !failed || !f.tooLong:
		return vectors, used, err
	case len(texts) > 1:
		return c.fetchHalves(ctx, texts)
	case len(texts[0]) < shortestSplit:
		return nil, used, err
	}
	pieces := halves(texts[0])
	vectors, used, err = c.fetchHalves(ctx, pieces)
	if err != nil {
		return nil, used, err
	}
	return [][]float64{mean(vectors)}, used, nil
}

func (c *Client) fetchHalves(ctx context.Context, texts []string) (vectors [][]float64, used Usage, err error) {
	for half := range slices.Chunk(texts, (len(texts)+1)/2) {
		more, u, err := c.fetchVectors(ctx, half)
		if err != nil {
			return nil, used, err
		}
		if vectors != nil && len(more[0]) != len(vectors[0]) {
			return nil, used, errors.New("got embeddings of two lengths, want one")
		}
		used.Add(u)
		vectors = append(vectors, more...)
	}
	return vectors, used, nil
}

// halves cuts a text between two characters, and leaves out a blank half.
func halves(text string) []string {
	runes := []rune(text)
	middle := len(runes) / 2
	pieces := []string{string(runes[:middle]), string(runes[middle:])}
	return slices.DeleteFunc(pieces, func(piece string) bool { return strings.TrimSpace(piece) == "" })
}

func mean(vectors [][]float64) []float64 {
	sum := make([]float64, len(vectors[0]))
	for _, vector := range vectors {
		for i, x := range vector {
			sum[i] += x / float64(len(vectors))
		}
	}
	return sum
}

func parseEmbeddings(response []byte, n int) ([][]float64, Usage, error) {
	var r struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float64 `json:"embedding"`
		} `json:"data"`
		Usage openai.Usage `json:"usage"`
	}
	if json.Unmarshal(response, &r) != nil || len(r.Data) != n {
		return nil, Usage{}, fmt.Errorf("want a list of %d embeddings", n)
	}
	vectors := make([][]float64, n)
	for _, d := range r.Data {
		switch {
		case d.Index < 0 || d.Index >= n || vectors[d.Index] != nil:
			return nil, Usage{}, fmt.Errorf("want each index from 0 to %d once", n-1)
		case len(d.Embedding) == 0 || len(d.Embedding) != len(r.Data[0].Embedding):
			return nil, Usage{}, errors.New("want embeddings with the same number of dimensions, above 0")
		}
		vectors[d.Index] = d.Embedding
	}
	return vectors, Usage{Requests: 1, InputTokens: r.Usage.PromptTokens}, nil
}
