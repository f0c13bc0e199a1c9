package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// etcd is a client of the JSON gateway. Making jobs through the API server takes twenty times as long.
type etcd struct {
	url  string
	http *http.Client
}

func newEtcd(url string) etcd {
	return etcd{url: url, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: loaders}}}
}

// entry is a stored object. In a request, End makes it the range of keys up to there.
type entry struct {
	Key   []byte `json:"key"`
	End   []byte `json:"range_end,omitempty"`
	Value []byte `json:"value,omitempty"`
}

func (e etcd) put(ctx context.Context, key, value []byte) error {
	_, err := e.call(ctx, "put", entry{Key: key, Value: value})
	return err
}

func (e etcd) remove(ctx context.Context, key []byte) error {
	_, err := e.call(ctx, "deleterange", entry{Key: key})
	return err
}

// list returns what is under a folder.
func (e etcd) list(ctx context.Context, folder string) ([]entry, error) {
	return e.call(ctx, "range", entry{Key: []byte(folder + "/"), End: []byte(folder + "0")})
}

func (e etcd) call(ctx context.Context, verb string, about entry) ([]entry, error) {
	body, err := json.Marshal(about)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/v3/kv/"+verb, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := e.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("etcd answered %s of %s with %s", verb, about.Key, body)
	}
	var answer struct {
		Entries []entry `json:"kvs"`
	}
	err = json.Unmarshal(body, &answer)
	return answer.Entries, err
}
