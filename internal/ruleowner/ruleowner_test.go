package ruleowner

import "testing"

func TestOf(t *testing.T) {
	for name, want := range map[string]string{
		"k8s-azure-lb_allow_IPv4_556f7044":                      "Kubernetes",
		"Microsoft.Databricks-workspaces_UseOnly_worker-to-sql": "Databricks",
		"MICROSOFT.SQL-MANAGEDINSTANCES_USEONLY_mi-healthprobe": "SQL Managed Instance",
		"MicrosoftDefenderForCloud-JITRule_-1_ABC":              "Defender for Cloud",
		"SecurityCenter-JITRule-12":                             "Defender for Cloud",
		"NRMS-Rule-101":                                         "Azure Policy",
		"Microsoft.Kusto-clusters_UseOnly_management":           "an Azure service",
		"allow-k8s-azure-lb":                                    "",
		"Microsoft.Teams":                                       "",
		"":                                                      "",
	} {
		if got := Of(name); got != want {
			t.Errorf("Of(%q) = %q, want %q", name, got, want)
		}
	}
}
