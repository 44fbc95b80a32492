package tfproto

import (
	"context"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// method is a call's name in protocol 6.
type method string

const (
	getSchema         method = "GetProviderSchema"
	getIdentities     method = "GetResourceIdentitySchemas"
	validateProvider  method = "ValidateProviderConfig"
	validateResource  method = "ValidateResourceConfig"
	validateData      method = "ValidateDataResourceConfig"
	validateEphemeral method = "ValidateEphemeralResourceConfig"
	configure         method = "ConfigureProvider"
	upgradeState      method = "UpgradeResourceState"
	upgradeIdentity   method = "UpgradeResourceIdentity"
	readResource      method = "ReadResource"
	planChange        method = "PlanResourceChange"
	applyChange       method = "ApplyResourceChange"
	importState       method = "ImportResourceState"
	moveState         method = "MoveResourceState"
	generateConfig    method = "GenerateResourceConfig"
	readData          method = "ReadDataSource"
	openEphemeral     method = "OpenEphemeralResource"
	renewEphemeral    method = "RenewEphemeralResource"
	closeEphemeral    method = "CloseEphemeralResource"
	validateAction    method = "ValidateActionConfig"
	planAction        method = "PlanAction"
	invokeAction      method = "InvokeAction"
	validateList      method = "ValidateListResourceConfig"
	listResource      method = "ListResource"
	callFunction      method = "CallFunction"
	stopProvider      method = "StopProvider"
)

// changes reports whether the call may change something real.
func (m method) changes() bool { return m == applyChange || m == invokeAction }

// path is where a server of one protocol answers the call. The names are all that differs.
func (m method) path(protocol int) string {
	if protocol == 6 {
		return "/tfplugin6.Provider/" + string(m)
	}
	switch m {
	case getSchema:
		m = "GetSchema"
	case validateProvider:
		m = "PrepareProviderConfig"
	case validateResource:
		m = "ValidateResourceTypeConfig"
	case validateData:
		m = "ValidateDataSourceConfig"
	case configure:
		m = "Configure"
	case stopProvider:
		m = "Stop"
	}
	return "/tfplugin5.Provider/" + string(m)
}

// connection leads to one provider server.
type connection struct {
	grpc     *grpc.ClientConn
	protocol int
	// process is nil unless the server runs in a child of ours.
	process *process
	// end releases the connection, and the server if it is ours.
	end func()
}

func (c *connection) invoke(ctx context.Context, m method, request, response proto.Message) error {
	return c.grpc.Invoke(ctx, m.path(c.protocol), request, response)
}

// window is large enough that no answer waits for flow control. Setting it also turns off
// the pings by which gRPC would otherwise estimate it, one for each answer.
const window = 16 << 20

func dialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithInitialWindowSize(window),
		grpc.WithInitialConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxCallSendMsgSize(math.MaxInt32)),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
		grpc.WithNoProxy(),
		grpc.WithIdleTimeout(0),
	}
}
