package s3_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend/journal"
	"github.com/tfhost/tfhost/internal/testkit/storetest"
)

func storeBehind(t *testing.T, more arguments, handle http.HandlerFunc) journal.Log {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return placeAt(t, server.Listener.Addr().String(), more).Store(t).Log
}

func TestPiecesHaveTheSettingsOfTheState(t *testing.T) {
	const key = "arn:aws:kms:us-east-1:123456789012:key/12345678-1234-1234-1234-123456789012"
	var seen atomic.Value
	log := storeBehind(t, arguments{
		"encrypt": cty.True, "kms_key_id": cty.StringVal(key), "acl": cty.StringVal("bucket-owner-full-control"),
		"state_tags": cty.MapVal(arguments{"team": cty.StringVal("a")}),
	}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		seen.Store(strings.Join([]string{
			r.URL.Path, r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), r.Header.Get("X-Amz-Acl"), r.Header.Get("X-Amz-Tagging"),
		}, "|"))
	})
	storetest.Check(t, log.Append(t.Context(), journal.Piece{Name: "run.1", Data: []byte("x")}))
	if want := "/states/a b/state.tfjournal.run.1|" + key + "|bucket-owner-full-control|team=a"; seen.Load() != want {
		t.Errorf("the piece went as %q, want %q", seen.Load(), want)
	}
}

func TestAPolicyIsToldFromAPassingFault(t *testing.T) {
	for status, final := range map[int]bool{
		http.StatusForbidden: true, http.StatusNotImplemented: true, http.StatusServiceUnavailable: false,
	} {
		log := storeBehind(t, nil, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				w.WriteHeader(http.StatusNotFound)
			} else {
				w.WriteHeader(status)
			}
		})
		_, readErr := log.Read(t.Context())
		for _, err := range []error{readErr, log.Append(t.Context(), journal.Piece{Name: "a"}), log.Remove(t.Context(), []string{"a"})} {
			if err == nil || errors.Is(err, journal.ErrRefused) != final {
				t.Errorf("the status %d gave %v", status, err)
			}
		}
	}
	// S3 answers a refused delete with a success that lists the refusals.
	log := storeBehind(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<DeleteResult><Error><Key>a</Key><Code>AccessDenied</Code></Error></DeleteResult>")
	})
	if err := log.Remove(t.Context(), []string{"a"}); !errors.Is(err, journal.ErrRefused) {
		t.Errorf("got %v, want ErrRefused", err)
	}
}
