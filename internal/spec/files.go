package spec

// The files that are looked for in the working directory when none is named. A manifest is read; an
// ecspresso project is only pointed out.
var (
	ManifestFiles  = []string{"slipway.yaml", "slipway.yml", "slipway.json"}
	EcspressoFiles = []string{"ecspresso.yml", "ecspresso.yaml", "ecspresso.json", "ecspresso.jsonnet"}
)
