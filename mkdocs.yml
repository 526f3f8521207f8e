site_name: MemoryBanditWorkflow
# Pages link to examples and notebooks, so `make docs` gathers those beside them.
docs_dir: build/site-source
site_dir: build/site
use_directory_urls: false # so that it opens from disk
strict: true
validation:
  links: {not_found: warn, anchors: warn, unrecognized_links: warn}
  nav: {omitted_files: warn}
not_in_nav: /examples/
hooks: [scripts/site.py]
plugins: [search, offline]
extra: {polyfills: [docs/assets/iframe-worker.js]}
theme:
  name: material
  font: false
  features: [content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences

