// Generate writes the Spark Connect bindings into the current folder. Its one
// argument is a Python interpreter that has PySpark.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/pluginpb"
)

const goPackage = "github.com/sparkproof/sparkproof/internal/connect/pb"

// dumpDescriptors prints base.proto and all that it imports, imports first.
const dumpDescriptors = `
import sys
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from pyspark.sql.connect.proto import base_pb2
files = FileDescriptorSet()
def add(file):
    if all(file.name != known.name for known in files.file):
        for imported in file.dependencies:
            add(imported)
        file.CopyToProto(files.file.add())
add(base_pb2.DESCRIPTOR)
sys.stdout.buffer.write(files.SerializeToString())
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate PYTHON")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(python string) error {
	var set descriptorpb.FileDescriptorSet
	if err := pipe(nil, &set, python, "-c", dumpDescriptors); err != nil {
		return err
	}
	var ours []*descriptorpb.FileDescriptorProto
	for _, file := range set.GetFile() {
		if file.GetPackage() == "spark.connect" {
			file.Options = &descriptorpb.FileOptions{GoPackage: new(goPackage)}
			ours = append(ours, file)
		}
	}
	// The service keeps Spark's names, because they are the gRPC method paths.
	if err := runPlugin("protoc-gen-go-grpc", &set, ours); err != nil {
		return err
	}
	for _, file := range ours {
		renameFile(file)
	}
	return runPlugin("protoc-gen-go", &set, ours)
}

var renamer = strings.NewReplacer("spark.connect", "sparkproof.connect", "spark/connect", "sparkproof/connect")

func rename(names ...*string) {
	for _, name := range names {
		if name != nil {
			*name = renamer.Replace(*name)
		}
	}
}

func renameFile(file *descriptorpb.FileDescriptorProto) {
	rename(file.Name, file.Package)
	for i := range file.GetDependency() {
		rename(&file.Dependency[i])
	}
	renameMessages(file.GetMessageType())
	file.Service = nil
}

func renameMessages(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		for _, field := range message.GetField() {
			rename(field.TypeName)
		}
		renameMessages(message.GetNestedType())
	}
}

func runPlugin(plugin string, set *descriptorpb.FileDescriptorSet, wanted []*descriptorpb.FileDescriptorProto) error {
	request := &pluginpb.CodeGeneratorRequest{ProtoFile: set.GetFile()}
	for _, file := range wanted {
		request.FileToGenerate = append(request.FileToGenerate, file.GetName())
	}
	var response pluginpb.CodeGeneratorResponse
	if err := pipe(request, &response, "go", "tool", plugin); err != nil {
		return err
	}
	if response.Error != nil {
		return fmt.Errorf("%s: %s", plugin, response.GetError())
	}
	for _, file := range response.GetFile() {
		if err := os.WriteFile(path.Base(file.GetName()), []byte(file.GetContent()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// pipe runs a command that reads one message and prints another.
func pipe(in, out proto.Message, name string, args ...string) error {
	input, err := proto.Marshal(in)
	if err != nil {
		return err
	}
	command := exec.Command(name, args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return proto.Unmarshal(output, out)
}
