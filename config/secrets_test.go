package config

import "testing"

func TestASecretIsFoundWhereverItSitsInAVariable(t *testing.T) {
	m := fileSet{
		"slipway.yaml": inCluster + "services: {web: {image: web}}",
		"vars.yaml": `
command: [serve, "postgres://u:in-a-list@db", --password, after-a-flag, --port, "8080"]
databases: [{host: db.internal, password: in-a-mapping}]
environment: [{name: API_TOKEN, value: by-its-name}, {name: MODE, value: production}]
settings: '{"db": {"password": "in-json-text"}}'
connection: Server=db;Password=in-a-string
`,
	}.load(t, Options{VarFiles: []string{"vars.yaml"}})
	wantSame(t, m.Secrets, []string{"after-a-flag", "by-its-name", "in-a-mapping", "in-a-string", "in-json-text", "postgres://u:in-a-list@db"})
}
