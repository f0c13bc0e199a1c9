package embedded

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
)

// A port that the kernel picks may be picked again, for someone else, before a program listens on
// it. So ports come from below its range, and from a block that this process has to itself.
const (
	firstPort  = 12_000
	portBlocks = 199
	blockSize  = 100
)

var portsTried atomic.Int64

func freePort() (_ int, err error) {
	for range blockSize {
		port := firstPort + os.Getpid()%portBlocks*blockSize + int(portsTried.Add(1))%blockSize
		var listener *net.TCPListener
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("finding a free port: %w", err)
}

func freeAddress() (string, error) {
	port, err := freePort()
	return fmt.Sprintf("127.0.0.1:%d", port), err
}
