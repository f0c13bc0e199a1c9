// Package flinkfs reaches storage through the file systems of the Flink whose image it runs in.
//
// It starts the plugin's FileServer, and sends it one request at a time. All that decides stays in package storage.
package flinkfs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the start script
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/holdfast-operator/holdfast/reconciler/internal/flink"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

//go:embed start.sh
var startScript string

const serverClass = "dev.holdfast.plugin.FileServer"

// Installation is what it takes to run the server.
type Installation struct {
	// Home is Flink's folder.
	Home    string
	Version flinkconf.Version
	// Jar is the plugin's.
	Jar string
	// WorkDir is a folder in memory. It gets Flink's options, with the values of Secrets.
	WorkDir string
}

// Server is a running FileServer.
type Server struct {
	mu       sync.Mutex
	requests io.WriteCloser
	replies  *bufio.Reader
	// exit waits for the process to end, and returns why it has.
	exit func() error
}

// Start starts a server with a job's options. It runs until the context ends.
func Start(ctx context.Context, in Installation, options map[string]string) (*Server, error) {
	confDir, err := writeConfiguration(in, options)
	if err != nil {
		return nil, fmt.Errorf("writing Flink's options: %w", err)
	}
	// The JVM and its agents print what they like, so requests and replies have pipes of their own.
	requestsOut, requests, requestsErr := os.Pipe()
	replies, repliesIn, repliesErr := os.Pipe()
	if err := errors.Join(requestsErr, repliesErr); err != nil {
		return nil, err
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "bash", "-c", startScript, filepath.Join(in.Home, "bin", "flink"), in.Jar,
		serverClass)
	cmd.Env = append(os.Environ(), "FLINK_CONF_DIR="+confDir, "TMPDIR="+in.WorkDir)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{requestsOut, repliesIn}, &output
	if err := errors.Join(cmd.Start(), requestsOut.Close(), repliesIn.Close()); err != nil {
		return nil, fmt.Errorf("starting Flink's Java: %w", err)
	}
	exit := sync.OnceValue(func() error {
		return fmt.Errorf("the Java process of Flink has ended (%w): %s",
			cmp.Or(cmd.Wait(), io.EOF), lastWords(output.String()))
	})
	return &Server{requests: requests, replies: bufio.NewReader(replies), exit: exit}, nil
}

func writeConfiguration(in Installation, options map[string]string) (dir string, _ error) {
	config := flinkconf.Config{}
	for key, value := range options {
		config[flinkconf.Key(key)] = value
	}
	dialect, text, err := flinkconf.File(in.Version, config)
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(in.WorkDir, "conf"); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, dialect.FileName()), text, 0o600)
}

// lastWords returns the root cause in a process's output, or else its last line.
func lastWords(output string) string {
	if _, trace, threw := strings.Cut(output, `Exception in thread "main" `); threw {
		return flink.RootCause(trace)
	}
	output = strings.TrimSpace(output)
	return output[strings.LastIndex(output, "\n")+1:]
}

// TestPlugin returns why the plugin does not load from Flink's plugin folder, or "". An error means that is not known.
func (s *Server) TestPlugin(ctx context.Context) (fault string, _ error) {
	reply, err := s.call(ctx, "plugin")
	return strings.Join(reply, ""), err
}

// call sends a request, and returns its reply. Each is one line: a word, and then values in Base64.
func (s *Server) call(ctx context.Context, request string, values ...string) ([]string, error) {
	for _, value := range values {
		request += " " + base64.StdEncoding.EncodeToString([]byte(value))
	}
	type reply struct {
		line string
		err  error
	}
	replied := make(chan reply, 1)
	go func() { // A request cannot be taken back, and its reply must not pass for that of the next.
		line, err := s.exchange(request)
		replied <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case r := <-replied:
		if r.err != nil {
			return nil, r.err
		}
		return decodeReply(r.line)
	}
}

func (s *Server) exchange(request string) (reply string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err = io.WriteString(s.requests, request+"\n"); err == nil {
		reply, err = s.replies.ReadString('\n')
	}
	if err != nil {
		return "", s.exit()
	}
	return strings.TrimSuffix(reply, "\n"), nil
}

func decodeReply(line string) (values []string, _ error) {
	words := strings.Split(line, " ")
	for _, word := range words[1:] {
		value, err := base64.StdEncoding.DecodeString(word)
		if err != nil {
			return nil, fmt.Errorf("reading a reply of Flink's file systems: %w", err)
		}
		values = append(values, string(value))
	}
	switch words[0] {
	case "ok":
		return values, nil
	case "missing":
		return nil, fs.ErrNotExist
	default:
		return nil, errors.New(strings.Join(values, ": "))
	}
}
