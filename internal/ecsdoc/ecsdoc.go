// Package ecsdoc converts between the ECS SDK's structs and JSON documents in the API's own wire
// names, and turns what ECS describes into the request that would make it again.
package ecsdoc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/ecs/schemas"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"

	"github.com/slipway/slipway/internal/spec"
)

// An Object is a parsed document. Its values are Objects, []any, strings, bools and json.Numbers.
type Object = map[string]any

// The SDK offers its JSON encoder only as part of a protocol. The operation named here decides
// nothing but a header of a request that is never sent.
var (
	protocol  = awsjson.New11(schemas.AmazonEC2ContainerServiceV20141113)
	operation = smithy.NewOperationSchema(schemas.RegisterTaskDefinition,
		schemas.RegisterTaskDefinitionRequest, schemas.RegisterTaskDefinitionResponse)
)

// Encode returns v, a pointer to any struct of the ECS SDK, exactly as the SDK would send it.
func Encode(v smithy.Serializable) (spec.Document, error) {
	req, _ := smithyhttp.NewStackRequest().(*smithyhttp.Request)
	if err := protocol.SerializeRequest(context.Background(), operation, v, req); err != nil {
		return nil, err
	}
	return io.ReadAll(req.GetStream())
}

// EncodeObject is Encode, parsed.
func EncodeObject(v smithy.Serializable) (Object, error) {
	doc, err := Encode(v)
	if err != nil {
		return nil, err
	}
	return Parse(doc)
}

// Parse reads a document that is an object. An empty document is an empty Object.
func Parse(doc spec.Document) (Object, error) {
	object := Object{}
	if len(doc) == 0 {
		return object, nil
	}
	return object, unmarshal(doc, &object)
}

func unmarshal[T any](doc spec.Document, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("not an ECS document: %w", err)
	}
	return nil
}
