package statediff

import (
	"maps"
	"testing"
)

func TestFlattenJSON(t *testing.T) {
	got, err := FlattenJSON([]byte(`{"n": 1.50, "none": null, "tags": {"a.b": "c"}, "rule": [{"open": true, "ports": []}]}`))
	want := map[string]string{"n": "1.50", "tags.%": "1", "tags.a.b": "c", "rule.#": "1", "rule.0.open": "true", "rule.0.ports.#": "0"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := FlattenJSON([]byte(`{"tags": {"a.b": []}}`)); err == nil {
		t.Error("a dotted key of a collection is accepted")
	}
}
