//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	account               = "000000000042"
	readDelay, writeDelay = 150 * time.Millisecond, 600 * time.Millisecond
)

// parameterStore stands in for the part of AWS that an aws_ssm_parameter needs, at a distance.
type parameterStore struct {
	mu     sync.Mutex
	values map[string]string
	// near takes the delays away. quota is the requests a second that it serves, or zero for any number.
	near  bool
	quota int
	// paidUntil is when the requests so far have been earned. It may run a second ahead.
	paidUntil       time.Time
	served, refused int
}

func (s *parameterStore) reset(values map[string]string, quota int, near bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values, s.quota, s.near, s.served, s.refused = map[string]string{}, quota, near, 0, 0
	maps.Copy(s.values, values)
}

func (s *parameterStore) contents() (values map[string]string, refusedShare float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.values), float64(s.refused) / float64(max(1, s.served+s.refused))
}

type parameterRequest struct {
	Name, Value      string
	ParameterFilters []struct{ Values []string }
}

func (s *parameterStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, action, isStore := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	var request parameterRequest
	if isStore && json.NewDecoder(r.Body).Decode(&request) != nil {
		http.Error(w, "the request is not JSON", http.StatusBadRequest)
		return
	}
	answer, delay := s.answer(action, request)
	time.Sleep(delay)
	if !isStore {
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account><UserId>bench</UserId>"+
			"<Arn>arn:aws:iam::%[1]s:user/bench</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>", account)
		return
	}
	if answer["__type"] != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(answer) // The provider reports an answer that is cut short.
}

func (s *parameterStore) answer(action string, request parameterRequest) (object, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer, delay := object{"__type": "ThrottlingException"}, readDelay
	if action == "" || s.withinQuota() {
		s.served++
		answer = s.act(action, request)
		if action == "PutParameter" {
			delay = writeDelay
		}
	} else {
		s.refused++
	}
	if s.near {
		delay = 0
	}
	return answer, delay
}

func (s *parameterStore) withinQuota() bool {
	if s.quota == 0 {
		return true
	}
	ahead := max(time.Until(s.paidUntil), 0) + time.Second/time.Duration(s.quota)
	if ahead > time.Second {
		return false
	}
	s.paidUntil = time.Now().Add(ahead)
	return true
}

func (s *parameterStore) act(action string, request parameterRequest) object {
	switch action {
	case "PutParameter":
		s.values[request.Name] = request.Value
		return object{"Version": 1}
	case "GetParameter":
		if found := s.find(request.Name); len(found) > 0 {
			return object{"Parameter": found[0]}
		}
		return object{"__type": "ParameterNotFound"}
	case "DescribeParameters":
		var names []string
		for _, filter := range request.ParameterFilters {
			names = append(names, filter.Values...)
		}
		return object{"Parameters": s.find(names...)}
	case "ListTagsForResource":
		return object{"TagList": []object{}}
	default:
		return object{"__type": "UnknownOperationException"}
	}
}

func (s *parameterStore) find(names ...string) (found []object) {
	for _, name := range names {
		if value, exists := s.values[name]; exists {
			found = append(found, object{
				"Name": name, "Value": value, "Type": "String", "DataType": "text", "Tier": "Standard", "Version": 1,
				"ARN": "arn:aws:ssm:eu-west-1:" + account + ":parameter" + name,
			})
		}
	}
	return found
}
