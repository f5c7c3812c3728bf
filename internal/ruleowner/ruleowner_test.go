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
		"a3f1c0de9b7a54e21a6d80c4b5e7f912-TCP-443-Internet":     "Kubernetes",
		"shared-UDP-53-10.0.0.0_8":                              "Kubernetes",
		"shared-services":                                       "",
		"allow-k8s-azure-lb":                                    "",
		"Microsoft.Teams":                                       "",
		"":                                                      "",
	} {
		if got := Of(name); got != want {
			t.Errorf("Of(%q) = %q, want %q", name, got, want)
		}
	}
}
