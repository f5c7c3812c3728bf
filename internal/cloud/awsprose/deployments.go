package awsprose

// TooManyDeployments is in UpdateService's refusal of a sixth unfinished deployment.
var TooManyDeployments = Phrase{"active deployments exist"}
