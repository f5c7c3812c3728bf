package azureaccess

import (
	"net/http"

	"github.com/slipway/slipway/internal/cloud/access"
)

// A replyChecker turns a success with an empty or cut-off body into access.ErrIncompleteReply.
// Resource Manager and the token endpoints put a JSON object in every 200 and 201.
type replyChecker struct{ next access.Doer }

func (c replyChecker) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.next.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusCreated {
		if err := access.CheckBody(resp, access.HasJSONMembers); err != nil {
			return nil, err
		}
	}
	return resp, nil
}
