GENERATE += generate-api

.PHONY: generate-api

generate-api: ## Rewrite the deep copies, the CRDs and the merge controller's roles
	go tool controller-gen object crd paths=./api/... output:crd:artifacts:config=config/crd/bases
	go tool controller-gen rbac:roleName=laminate-merge-controller paths=./controllers/permissions \
		output:rbac:artifacts:config=config/rbac/merge-controller
