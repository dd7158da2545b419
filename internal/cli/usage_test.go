package cli

import "testing"

func TestUsageIsPrinted(t *testing.T) {
	const row = `"used":{"vcore":1234.567,"nvidia.com/gpu":0.0004},"lost":{"vcore":2},"cost":61.7}`
	answers := map[string]string{
		"/apis/coordination.k8s.io/v1/namespaces/allot/leases/allot": `{"spec":{"holderIdentity":"allot-1_x7"}}`,
		"/api/v1/namespaces/allot/pods/https:allot-1:9080/proxy/api/v1/usage": `{"from":"2027-01-01","to":"2027-01-31","timeZone":"UTC","by":"user",
			"priced":true,"currency":"EUR","items":[{"name":"a\u001bb",` + row + `],"total":{"name":"total",` + row + `}`,
	}
	const title = "Hours from 2027-01-01 to 2027-01-31 (UTC). Memory is in GiB-hours. USER NVIDIA.COM/GPU VCORE COST EUR "
	for args, want := range map[string]string{
		"usage":         title + "a�b 0.0004 1234.57 61.7 total 0.0004 1234.57 61.7",
		"usage -o wide": title + "a�b 0.0004 1234.57 61.7 lost 0 2 total 0.0004 1234.57 61.7 lost 0 2",
		"usage -o csv": "from,to,user,used nvidia.com/gpu,held nvidia.com/gpu,withheld nvidia.com/gpu,lost nvidia.com/gpu," +
			"used vcore,held vcore,withheld vcore,lost vcore,cost EUR 2027-01-01,2027-01-31,a�b,0.0004,0,0,0,1234.567,0,0,2,61.7",
	} {
		if got, err := readThroughCluster(t, answers, args); err != nil || got != want {
			t.Errorf("%s: %v\n got %s\nwant %s", args, err, got, want)
		}
	}
}
