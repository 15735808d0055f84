# Zensical's settings for the manual, which scripts/build_manual.py builds.
site_name: gcl-env
docs_dir: build/pages
site_dir: build/site

theme:
  font: false # The theme would fetch its fonts from the web.
  features: [content.code.copy, navigation.footer, navigation.sections]

# The offline plugin fetches a script from the web unless it is given one of this name. build_manual.py writes it.
extra:
  polyfills: [no-iframe-worker.js]

plugins:
  - offline # So that the pages, and their search, also work as plain files.
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Experiments:
      - comparing.md
      - networks.md
      - strategies.md
      - studies.md
      - benchmark.md
  - Learners and envs:
      - learners.md
      - built-in.md
      - environments.md
      - libraries.md
  - Worlds:
      - model.md
      - dynamics.md
      - minefield.md
      - falcon.md
  - Evidence:
      - reproductions.md
      - statistics.md
      - performance.md
  - Reference:
      - Options and limits: reference.md
      - api.md
      - glossary.md
      - architecture.md
      - extending.md
