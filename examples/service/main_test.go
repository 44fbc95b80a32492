package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestEnvironmentsSideBySide(t *testing.T) {
	handler, err := newHandler(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	expect := func(method, path string, status int, want string) {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), method, "/environments/"+path, nil))
		if recorder.Code != status || !strings.Contains(recorder.Body.String(), want) {
			t.Errorf("%s %s: %d %s, want %d %s", method, path, recorder.Code, recorder.Body, status, want)
		}
	}
	var environments sync.WaitGroup
	for _, name := range []string{"one", "two", "three"} {
		environments.Go(func() {
			expect(http.MethodPut, name+"?size=2", http.StatusOK, `{"added":2,"destroyed":0,"outputs":{"servers":["`+name+`-0","`+name+`-1"]}}`)
			expect(http.MethodPut, name+"?size=11", http.StatusUnprocessableEntity, "1 to 10 servers")
			expect(http.MethodPut, name+"?size=3", http.StatusOK, `"added":1`)
			expect(http.MethodDelete, name, http.StatusOK, `{"added":0,"destroyed":3,"outputs":{}}`)
		})
	}
	environments.Wait()
	expect(http.MethodPut, "a.b?size=1", http.StatusBadRequest, "lower-case")
}
