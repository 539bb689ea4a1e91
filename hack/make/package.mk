GENERATE += channel

.PHONY: channel

channel: ## Regenerate the package for VERSION in channels/, and the operator's RBAC and images
	go run ./hack/channel -version $(VERSION) -image-base $(IMAGE_BASE)
