package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const protoPackage = "tfhost.wire"

// used lists the top-level messages of protocol 6 that the client needs, with protocol 5's name where it differs.
var used = map[string]string{
	"DynamicValue": "", "Diagnostic": "", "FunctionError": "", "AttributePath": "", "RawState": "", "Schema": "",
	"ResourceIdentitySchema": "", "ResourceIdentityData": "", "Function": "", "ServerCapabilities": "",
	"ClientCapabilities": "", "Deferred": "", "GetProviderSchema": "", "GetResourceIdentitySchemas": "",
	"UpgradeResourceState": "", "UpgradeResourceIdentity": "", "ReadResource": "", "PlanResourceChange": "",
	"ApplyResourceChange": "", "ImportResourceState": "", "MoveResourceState": "", "ReadDataSource": "", "CallFunction": "",
	"OpenEphemeralResource": "", "RenewEphemeralResource": "", "CloseEphemeralResource": "",
	"ValidateEphemeralResourceConfig": "", "GenerateResourceConfig": "", "ActionSchema": "",
	"ValidateActionConfig": "", "PlanAction": "", "InvokeAction": "", "ValidateListResourceConfig": "", "ListResource": "",

	"StopProvider":               "Stop",
	"ConfigureProvider":          "Configure",
	"ValidateProviderConfig":     "PrepareProviderConfig",
	"ValidateResourceConfig":     "ValidateResourceTypeConfig",
	"ValidateDataResourceConfig": "ValidateDataSourceConfig",
}

// firstDiffering is the number from which the fields of an attribute differ. The two protocols give
// each such number another wire type, so protocol 6's message keeps protocol 5's fields as unknown ones.
const firstDiffering = 10

// merge gives one file whose messages serve both protocols.
func merge(five, six protoreflect.FileDescriptor) (*descriptorpb.FileDescriptorProto, error) {
	file := protodesc.ToFileDescriptorProto(six)
	file.Name, file.Package = new("tfhost/wire.proto"), new(protoPackage)
	file.Options = &descriptorpb.FileOptions{GoPackage: new("github.com/tfhost/tfhost/tfproto/internal/wire")}
	file.Service, file.SourceCodeInfo = nil, nil
	file.MessageType = slices.DeleteFunc(file.MessageType, func(m *descriptorpb.DescriptorProto) bool {
		_, ok := used[m.GetName()]
		return !ok
	})
	for _, message := range file.MessageType {
		name := message.GetName()
		older := five.Messages().ByName(protoreflect.Name(cmp.Or(used[name], name)))
		if err := agree(older, six.Messages().ByName(protoreflect.Name(name))); err != nil {
			return nil, err
		}
		adapt(message, name == "GetProviderSchema" || name == "GetResourceIdentitySchemas")
	}
	attribute := protodesc.ToDescriptorProto(five.Messages().ByName("Schema").Messages().ByName("Attribute"))
	attribute.Name = new("Attribute5")
	attribute.Field = slices.DeleteFunc(attribute.Field, func(f *descriptorpb.FieldDescriptorProto) bool {
		return f.GetNumber() < firstDiffering
	})
	file.MessageType = append(file.MessageType, attribute, savedSchema())
	return file, nil
}

// savedSchema is our own message: the two answers that make up a provider's schema.
func savedSchema() *descriptorpb.DescriptorProto {
	field := func(number int32, name, call string) *descriptorpb.FieldDescriptorProto {
		return &descriptorpb.FieldDescriptorProto{
			Name: &name, Number: &number, TypeName: new("." + protoPackage + "." + call + ".Response"),
			Type:  descriptorpb.FieldDescriptorProto_TYPE_MESSAGE.Enum(),
			Label: descriptorpb.FieldDescriptorProto_LABEL_OPTIONAL.Enum(),
		}
	}
	return &descriptorpb.DescriptorProto{Name: new("SavedSchema"), Field: []*descriptorpb.FieldDescriptorProto{
		field(1, "answer", "GetProviderSchema"), field(2, "identities", "GetResourceIdentitySchemas"),
	}}
}

// agree checks that each field that both protocols have means the same in both.
func agree(five, six protoreflect.MessageDescriptor) error {
	for i := range six.Fields().Len() {
		field := six.Fields().Get(i)
		older := five.Fields().ByNumber(field.Number())
		switch {
		case older == nil:
		case six.Name() == "Attribute" && field.Number() >= firstDiffering:
			if (older.Kind() == protoreflect.BoolKind) == (field.Kind() == protoreflect.BoolKind) {
				return fmt.Errorf("%s cannot be told from %s on the wire", field.FullName(), older.FullName())
			}
		case older.Name() != field.Name() || older.Kind() != field.Kind() || older.Cardinality() != field.Cardinality():
			return fmt.Errorf("%s differs from %s", field.FullName(), older.FullName())
		}
	}
	for i := range six.Messages().Len() {
		inner := six.Messages().Get(i)
		if older := five.Messages().ByName(inner.Name()); older != nil {
			if err := agree(older, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// adapt moves a message's references to the new package. With lazy, the values of its maps become
// bytes, which is the same on the wire and lets the client decode one resource type at a time.
func adapt(message *descriptorpb.DescriptorProto, lazy bool) {
	for _, field := range message.Field {
		name, ours := strings.CutPrefix(field.GetTypeName(), ".tfplugin6.")
		switch {
		case ours && lazy && message.GetOptions().GetMapEntry():
			field.Type, field.TypeName = descriptorpb.FieldDescriptorProto_TYPE_BYTES.Enum(), nil
		case ours:
			field.TypeName = new("." + protoPackage + "." + name)
		}
	}
	for _, inner := range message.NestedType {
		adapt(inner, lazy)
	}
}
