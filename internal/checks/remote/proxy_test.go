package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"sync"
	"testing"

	re "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"lonca.dev/lonca/internal/checks/endpoint"
)

// proxy stands before a real service, with TLS and a key, to see what is sent and to stage faults.
type proxy struct {
	endpoint.Endpoint
	behind *grpc.ClientConn

	mu   sync.Mutex
	sent [][]byte
	// answered, if set, sees each answer of a method before it is passed on. It may alter it, or end the call.
	answered func(ctx context.Context, method string, answer *emptypb.Empty) error
}

func newProxy(t *testing.T) *proxy {
	address := os.Getenv("LONCA_TEST_EXECUTOR")
	if address == "" {
		t.Skip("there is no executor; run this under .ci/justbuild")
	}
	behind, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	l, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, listenErr); err != nil {
		t.Fatal(err)
	}
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	p := &proxy{behind: behind, Endpoint: endpoint.Endpoint{
		URL: "grpcs://" + l.Addr().String(), Headers: []string{"X-Key=made-up"}, Platform: []string{"OSFamily=linux"},
		CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})),
	}}
	server := grpc.NewServer(grpc.UnknownServiceHandler(p.forward),
		grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: certified.TLS.Certificates})))
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() {
		server.Stop()
		_ = behind.Close()
	})
	return p
}

func (p *proxy) remote() string {
	encoded, _ := json.Marshal(p.Endpoint)
	return string(encoded)
}

// forward passes any call on. An empty message keeps all the fields that it does not know.
func (p *proxy) forward(_ any, front grpc.ServerStream) error {
	ctx := front.Context()
	if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "x-key"), []string{"made-up"}) {
		return status.Error(codes.Unauthenticated, "no key")
	}
	method, _ := grpc.MethodFromServerStream(front)
	back, err := p.behind.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err != nil {
		return err
	}
	for m := new(emptypb.Empty); front.RecvMsg(m) == nil; m = new(emptypb.Empty) {
		var batch re.BatchUpdateBlobsRequest
		if path.Base(method) == "BatchUpdateBlobs" && proto.Unmarshal(m.ProtoReflect().GetUnknown(), &batch) == nil {
			p.mu.Lock()
			for _, r := range batch.GetRequests() {
				p.sent = append(p.sent, r.GetData())
			}
			p.mu.Unlock()
		}
		_ = back.SendMsg(m) // the answer says what went wrong
	}
	err = back.CloseSend()
	for err == nil {
		m := new(emptypb.Empty)
		if err = back.RecvMsg(m); err == nil && p.answered != nil {
			err = p.answered(ctx, path.Base(method), m)
		}
		if err == nil {
			err = front.SendMsg(m)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
