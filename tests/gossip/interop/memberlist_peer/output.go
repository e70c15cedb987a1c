// Events as lines of JSON.

package main

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

type fields map[string]interface{}

var outputMu sync.Mutex

func emit(event, observer string, f fields) {
	f["event"], f["observer"], f["ms"] = event, observer, time.Now().UnixMilli()
	line, _ := json.Marshal(f)
	outputMu.Lock()
	defer outputMu.Unlock()
	os.Stdout.Write(append(line, '\n'))
}

func (f fields) withBytes(b []byte) fields {
	if utf8.Valid(b) {
		f["text"] = string(b)
	} else {
		f["hex"] = hex.EncodeToString(b)
	}
	return f
}

func parseText(s string) ([]byte, error) {
	if strings.HasPrefix(s, "hex:") {
		return hex.DecodeString(s[len("hex:"):])
	}
	return []byte(s), nil
}
