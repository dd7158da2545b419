package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

var update = flag.Bool("update", false, "write v1/openapi.json")

type object = map[string]any

// describer makes schemas from the types of package v1 and their comments.
type describer struct {
	comments map[string]string
	schemas  object
}

func (d describer) readComments(t *testing.T, file string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range parsed.Decls {
		if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.TYPE {
			spec := general.Specs[0].(*ast.TypeSpec)
			d.comments[spec.Name.Name] = general.Doc.Text()
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						d.comments[spec.Name.Name+"."+name.Name] = field.Doc.Text()
					}
				}
			}
		}
	}
}

func (d describer) comment(schema object, name string) object {
	if text := strings.Join(strings.Fields(d.comments[name]), " "); text != "" {
		schema["description"] = text
	}
	return schema
}

func (d describer) schema(t reflect.Type) object {
	switch t.Kind() {
	case reflect.Pointer:
		return d.schema(t.Elem())
	case reflect.Interface:
		return object{}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return object{"type": "integer", "format": "int64"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.Slice:
		return object{"type": "array", "items": d.schema(t.Elem())}
	}
	if t == reflect.TypeFor[time.Time]() {
		return object{"type": "string", "format": "date-time"}
	}
	schema := object{"type": "object"}
	if t.Kind() == reflect.Map {
		schema["additionalProperties"] = d.schema(t.Elem())
		if t == reflect.TypeFor[v1.Resources]() {
			schema["additionalProperties"] = object{"type": "number"}
		}
		if t.Name() == "" {
			return schema
		}
	} else {
		properties, required := object{}, []string{}
		d.addFields(t, properties, &required)
		maps.Copy(schema, object{"properties": properties, "required": required})
	}
	d.schemas[t.Name()] = d.comment(schema, t.Name())
	return object{"$ref": "#/components/schemas/" + t.Name()}
}

func (d describer) addFields(t reflect.Type, properties object, required *[]string) {
	for field := range t.Fields() {
		if field.Anonymous {
			d.addFields(field.Type, properties, required)
			continue
		}
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		properties[name] = d.comment(d.schema(field.Type), t.Name()+"."+field.Name)
		if !optional {
			*required = append(*required, name)
		}
	}
}

func openAPI(t *testing.T) []byte {
	d, paths := describer{map[string]string{}, object{}}, object{}
	d.readComments(t, "v1/v1.go")
	d.readComments(t, "v1/work.go")
	d.readComments(t, "v1/usage.go")
	d.readComments(t, "v1/orders.go")
	d.readComments(t, "v1/timeline.go")
	answer := func(description string, value any) object {
		return object{"description": description, "content": object{"application/json": object{"schema": d.schema(reflect.TypeOf(value))}}}
	}
	for _, op := range operations() {
		method, path, _ := strings.Cut(op.pattern, " ")
		parameters := []object{}
		for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
			parameters = append(parameters, object{"name": name[1], "in": "path", "required": true, "schema": object{"type": "string"}})
		}
		for _, p := range op.query {
			parameters = append(parameters, object{"name": p.name, "in": "query", "description": p.description, "schema": object{"type": "string"}})
		}
		if isPaged(op) {
			parameters = append(parameters,
				object{"name": "offset", "in": "query", "schema": object{"type": "integer", "minimum": 0, "default": 0}},
				object{"name": "limit", "in": "query", "schema": object{"type": "integer", "minimum": 0, "maximum": mostLimit, "default": defaultLimit}})
		}
		paths[path] = object{strings.ToLower(method): object{"operationId": op.id, "summary": op.summary, "parameters": parameters, "responses": object{
			"200": answer("The answer.", op.result), "default": object{"$ref": "#/components/responses/Error"},
		}}}
	}
	text, err := json.MarshalIndent(object{
		"openapi": "3.1.0", "info": object{"title": "allot", "version": "v1", "description": "Fields may be added; clients should ignore those that they do not know."},
		"paths": paths, "security": []object{{"bearer": []string{}}, {}},
		"components": object{
			"responses":       object{"Error": answer("400, 401, 403, 404, 409, 410 for a moment that is no longer kept, 429, or 503 while the scheduler loads or stands by.", v1.Error{})},
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer"}}, "schemas": d.schemas,
		},
	}, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

func isPaged(op operation) bool {
	result := reflect.TypeOf(op.result)
	return result.Kind() == reflect.Struct && result.Field(0).Type == reflect.TypeFor[v1.Paging]()
}

func TestOpenAPIIsCurrent(t *testing.T) {
	switch want := openAPI(t); {
	case *update:
		if err := os.WriteFile("v1/openapi.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	case !bytes.Equal(want, v1.OpenAPI):
		t.Error("v1/openapi.json is not what the routes and types say; run go test ./internal/api -run OpenAPIIsCurrent -update")
	}
}

// The served document is made strict, so that a field which it lacks fails too.
func TestAnswersFollowTheOpenAPIDocument(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		document := get[object](r, "red", "/api/v1/openapi.json")
		for _, schema := range document["components"].(object)["schemas"].(object) {
			if schema := schema.(object); schema["properties"] != nil {
				schema["additionalProperties"] = false
			}
		}
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		r.must(compiler.AddResource("mem:///api", document))
		check := func(pointer, path string, body *bytes.Buffer) {
			schema, err := compiler.Compile("mem:///api#" + pointer + "/content/application~1json/schema")
			r.must(err)
			value, err := jsonschema.UnmarshalJSON(body)
			r.must(err)
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		r.expect("admin", "POST /api/v1/namespaces/red/applications/red-next/prioritize?priority=0", 200, "")
		check("/paths/~1api~1v1~1queues~1%7Bpath%7D~1pause/post/responses/200", "an order", r.send("admin", "POST /api/v1/queues/root/pause?dryRun=true", "").Body)
		for _, op := range operations() {
			if strings.HasPrefix(op.pattern, "POST ") {
				continue // All have that answer.
			}
			path := pathOf(op.pattern, "red")
			check("/paths/"+strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(op.pattern[len("GET "):])+"/get/responses/200", path, r.send("admin", path, "").Body)
			check("/components/responses/Error", path, r.send("", path, "").Body)
			// A parameter that the handler ignored would change nothing.
			for _, p := range op.query {
				if r.send("admin", path+"?"+p.name+"=zzz", "").Body.String() == r.send("admin", path, "").Body.String() {
					t.Errorf("%s ignores %s", path, p.name)
				}
			}
			if isPaged(op) {
				r.expect("admin", path+"?limit=0&offset=1", 200, `"offset":1,"limit":0,"items":[]`)
				r.expect("admin", path+"?limit=10001", 400, "from 0 to 10000")
				r.expect("admin", path+"?offset=-1", 400, "offset")
			}
		}
	})
}
