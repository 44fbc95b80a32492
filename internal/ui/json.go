package ui

import (
	"encoding/json"
	"time"

	"github.com/tfhost/tfhost/internal/compat"
)

// Document writes a value to standard output as indented JSON.
func (p *Printer) Document(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Header opens every message of a JSON stream. A message with more to say embeds it.
type Header struct {
	Level     string `json:"@level"`
	Message   string `json:"@message"`
	Module    string `json:"@module"`
	Timestamp string `json:"@timestamp"`
	Type      string `json:"type"`
}

// newHeader gives the header of an informative message of the given type.
func newHeader(kind, text string) Header {
	now := time.Now().Format("2006-01-02T15:04:05.000000Z07:00")
	return Header{Level: "info", Message: text, Module: "terraform.ui", Timestamp: now, Type: kind}
}

func (Header) message() {}

// Message is a Header, or a struct that embeds one.
type Message interface{ message() }

// StartStream makes standard output a stream of JSON messages, one a line, diagnostics included.
func (p *Printer) StartStream() {
	p.DisableColor()
	p.stream = true
	p.emit(struct {
		Header
		Terraform string `json:"terraform"`
		Tfhost    string `json:"tfhost"`
		UI        string `json:"ui"`
	}{newHeader("version", "tfhost "+compat.Version), compat.TerraformVersion, compat.Version, "1.3"})
}

// Streaming reports whether StartStream was called.
func (p *Printer) Streaming() bool { return p.stream }

// emit writes one message of the stream.
func (p *Printer) emit(message Message) {
	if err := json.NewEncoder(p).Encode(message); err != nil {
		p.Errorf("A message could not be written as JSON: %s\n", err)
	}
}

// Log tells the user something in passing: as a line of text, or as a message of the stream.
func (p *Printer) Log(text string) {
	if p.stream {
		p.emit(newHeader("log", text))
	} else {
		p.Println(text)
	}
}
