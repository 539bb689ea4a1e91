# Empty means amd64, arm64, ppc64le and s390x.
ARCHITECTURES ?=
# true allows a registry that speaks plain HTTP.
INSECURE ?= false

build_image = go run ./hack/image -version $(VERSION) -architectures '$(ARCHITECTURES)'

.PHONY: image image-push

image: ## Build the image into dist/image/oci, with no container engine
	$(build_image)

image-push: ## Build the image, push it to IMAGE_BASE:vVERSION and print its digest
	@$(build_image) -push $(IMAGE_BASE):v$(VERSION) -insecure=$(INSECURE)
