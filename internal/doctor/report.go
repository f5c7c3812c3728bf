package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A Report is what Check found. Its texts are safe to print.
type Report struct {
	Places []Place
	// Unloaded is why the files could not be loaded, if a look-up could not be made.
	Unloaded string
}

// A Place is one identity in one AWS region and cluster, or in one Azure resource group.
type Place struct {
	Cloud         string `json:"cloud"`
	Account       string `json:"account,omitempty"`
	Region        string `json:"region,omitempty"`
	Cluster       string `json:"cluster,omitempty"`
	Profile       string `json:"profile,omitempty"`
	Role          string `json:"role_arn,omitempty"`
	Subscription  string `json:"subscription,omitempty"`
	ResourceGroup string `json:"resource_group,omitempty"`
	// Identity is the caller's ARN.
	Identity    string    `json:"identity,omitempty"`
	SignInError string    `json:"sign_in_error,omitempty"`
	Features    []Feature `json:"features,omitempty"`
	Notes       []string  `json:"notes,omitempty"`
}

// A Feature is a row of the table of permissions, or an Azure step.
type Feature struct {
	Name string `json:"name"`
	// Required says that deploying stops without it.
	Required bool     `json:"required"`
	Reads    []Result `json:"reads,omitempty"`
	Writes   []Result `json:"writes,omitempty"`
}

// A Result is how one action fared.
type Result struct {
	Action string `json:"action"`
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
}

// A Status says whether an action is allowed.
type Status string

// The statuses. Unknown is for a read that failed in some other way than a denial.
const (
	Allowed   Status = "allowed"
	NotTested Status = "not tested"
	Unknown   Status = "unknown"
	Denied    Status = "denied"
)

// Problems returns what would stop a deployment, as far as reads can tell.
func (r Report) Problems() (problems []string) {
	for _, place := range r.Places {
		if place.SignInError != "" {
			problems = append(problems, "cannot sign in to "+place.title())
		}
		for _, f := range place.Features {
			for _, read := range f.Reads {
				if f.Required && read.Error != "" {
					problems = append(problems, fmt.Sprintf("%s: %s is %s in %s", f.Name, read.Action, read.Status, place.title()))
				}
			}
		}
	}
	if r.Unloaded != "" {
		problems = append(problems, "the files could not be loaded: "+r.Unloaded)
	}
	return problems
}

func (p Place) title() string {
	parts := []string{map[string]string{"aws": "AWS", "azure": "Azure"}[p.Cloud]}
	for _, part := range [][2]string{
		{"account", p.Account}, {"region", p.Region}, {"cluster", p.Cluster},
		{"subscription", p.Subscription}, {"group", p.ResourceGroup},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.Replace(strings.Join(parts, ", "), ",", "", 1)
}

// A page is text that is wrapped to fit a terminal.
type page struct{ strings.Builder }

func (p *page) line(indent int, text string) {
	const width = 80
	for line := range strings.SplitSeq(ansi.Wrap(text, width-indent, ""), "\n") {
		p.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+line, " ") + "\n")
	}
}

// String returns the report as text of at most 80 columns.
func (r Report) String() string {
	var out page
	for _, place := range r.Places {
		place.print(&out)
		out.line(0, "")
	}
	problems := r.Problems()
	if len(problems) == 0 {
		out.line(0, "Every read that deploying needs is allowed. Writes are not tested.")
		return out.String()
	}
	out.line(0, "Deploying would fail:")
	for _, problem := range problems {
		out.line(2, problem)
	}
	return out.String()
}

func (p Place) print(out *page) {
	const row = "%-28s %-10s %-12s %s"
	out.line(0, p.title())
	if p.Profile != "" {
		out.line(2, "Profile "+p.Profile)
	}
	switch {
	case p.SignInError != "":
		out.line(2, "Not signed in: "+p.SignInError)
	case p.Identity != "":
		out.line(2, "You are "+p.Identity)
	}
	if len(p.Features) > 0 {
		out.line(0, "")
		out.line(2, fmt.Sprintf(row, "FEATURE", "TO DEPLOY", "READS", "WRITES"))
	}
	var explained []string
	for _, f := range p.Features {
		need := "optional"
		if f.Required {
			need = "needed"
		}
		out.line(2, fmt.Sprintf(row, f.Name, need, worst(f.Reads), worst(f.Writes)))
		for _, read := range f.Reads {
			if read.Error != "" && !slices.Contains(explained, read.Error) {
				explained = append(explained, read.Error)
				out.line(6, read.Error)
			}
		}
	}
	for _, note := range p.Notes {
		out.line(2, "Note: "+note)
	}
}

func worst(results []Result) Status {
	for _, status := range []Status{Denied, Unknown, NotTested, Allowed} {
		if slices.ContainsFunc(results, func(r Result) bool { return r.Status == status }) {
			return status
		}
	}
	return "-"
}
