name: ci

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
      - run: docker build --tag fieldgate .
      - run: docker run --rm --interactive fieldgate check - <deploy/fieldgate.yaml

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: azure/setup-helm@v5
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - name: Publish the image and the chart
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          version="${GITHUB_REF_NAME#v}"
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          test "$version" = "$(jq -r .version package.json)"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$image:$version" --push .
          IMAGE="$image" yq --inplace '.image.repository = strenv(IMAGE)' charts/fieldgate/values.yaml
          helm package charts/fieldgate --version "$version" --app-version "$version" --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/fieldgate-$version.tgz" "oci://$image/charts"
      - name: Attach the command line and the Helm plugin to the release
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          npm ci
          bundle=$(npm pack --ignore-scripts --silent)
          plugin=$(npx tsx tools/pack-plugin.ts "$RUNNER_TEMP")
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" "$bundle" "$plugin" --clobber
