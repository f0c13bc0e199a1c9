package v1beta1

// HasHelperPod reports whether a helper pod of the job is at work.
func (s *JobResourceStatus) HasHelperPod() bool {
	return s.Preflight.Pod != "" || s.Lookup.Pod != "" || s.PathCheck.Pod != "" || s.FolderCheck.Pod != ""
}
