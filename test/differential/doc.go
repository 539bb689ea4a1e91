// Package differential holds the tests that define a merge: on real Buildah,
// the merged build must leave what building the snippets one by one leaves.
package differential
