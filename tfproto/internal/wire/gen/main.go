// Command gen writes wire.pb.go from the .proto files of the terraform-plugin-go that go.mod names.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	source, err := generate(context.Background())
	if err == nil {
		err = os.WriteFile("wire.pb.go", source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context) ([]byte, error) {
	five, six, err := compile(ctx)
	if err != nil {
		return nil, err
	}
	file, err := merge(five, six)
	if err != nil {
		return nil, err
	}
	plugin, err := protogen.Options{}.New(&pluginpb.CodeGeneratorRequest{
		FileToGenerate: []string{file.GetName()},
		ProtoFile: []*descriptorpb.FileDescriptorProto{
			protodesc.ToFileDescriptorProto(timestamppb.File_google_protobuf_timestamp_proto), file,
		},
	})
	if err != nil {
		return nil, err
	}
	return gengo.GenerateFile(plugin, plugin.FilesByPath[file.GetName()]).Content()
}

func compile(ctx context.Context) (five, six protoreflect.FileDescriptor, err error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/hashicorp/terraform-plugin-go").Output()
	if err != nil {
		return nil, nil, fmt.Errorf("find terraform-plugin-go: %w", err)
	}
	dir := string(bytes.TrimSpace(out))
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{
		filepath.Join(dir, "tfprotov5", "internal", "tfplugin5"),
		filepath.Join(dir, "tfprotov6", "internal", "tfplugin6"),
	}})}
	files, err := compiler.Compile(ctx, "tfplugin5.proto", "tfplugin6.proto")
	if err != nil {
		return nil, nil, err
	}
	return files[0], files[1], nil
}
