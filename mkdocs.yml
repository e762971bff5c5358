# The manual as a site: `pip install . --group docs`, then `mkdocs serve` or `mkdocs build`.
site_name: rstyle
site_description: "R's linear modelling in Python: R's formulas, R's numbers and R's printout."
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The hook gathers `sources` from the repository's root, and adds the vignettes and the reference.
hooks: [docs/mkdocs/hooks.py]
watch: [README.md, CHANGELOG.md, vignettes]
extra:
  generator: false
  sources:
    - README.md
    - CHANGELOG.md
    - docs/*.*
    - docs/mkdocs/*.css
    - benchmarks/*.md
    - tests/*/README.md
    - rstyle/datasets/NOTICE.md

theme:
  name: material
  font: false # the site asks nothing of the network
  icon: {logo: material/chart-scatter-plot}
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [docs/mkdocs/extra.css]

plugins:
  - search:
      separator: '[\s\-,:;=()\[\]"`~/]+' # `t.test` and `t_test` stay whole

markdown_extensions:
  - attr_list
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences: {preserve_tabs: true}
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # as git hosts do

not_in_nav: /reference/*/
nav:
  - Home: README.md
  - Finding your way:
      - docs/index-of-functions.md
      - reference/index.md
      - docs/notebooks.md
      - docs/command-line.md
  - Vignettes:
      - vignettes/coming-from-r.ipynb
      - vignettes/comparing-groups.ipynb
      - vignettes/regression-as-prediction.ipynb
      - vignettes/choosing-a-model.ipynb
      - vignettes/grouped-data.ipynb
      - vignettes/panels-and-instruments.ipynb
      - vignettes/quantities-of-interest.ipynb
  - Data:
      - docs/data.md
      - docs/datasets.md
      - docs/r-files.md
      - docs/rows.md
      - docs/dask.md
  - A first course:
      - docs/describing-data.md
      - docs/distributions.md
      - docs/random-numbers.md
      - docs/tests.md
      - docs/analysis-of-variance.md
  - Models:
      - docs/formulas.md
      - docs/linear-models.md
      - docs/generalized-models.md
      - docs/categories.md
      - docs/robust-regression.md
      - docs/zeros-and-censoring.md
      - docs/quantile-regression.md
      - docs/nonlinear.md
      - docs/smoothers.md
  - Grouped data:
      - docs/mixed-models.md
      - docs/generalized-mixed-models.md
      - docs/gls.md
  - Panels and instruments:
      - docs/fixed-effects.md
      - docs/panels.md
      - docs/instruments.md
      - docs/serial-correlation.md
  - Checking and testing:
      - docs/diagnostics.md
      - docs/inference.md
      - docs/classification.md
  - Choosing:
      - docs/subsets.md
      - docs/stepwise.md
      - docs/penalized.md
      - docs/components.md
      - docs/resampling.md
  - Reporting:
      - docs/marginal-means.md
      - docs/marginal-effects.md
      - docs/simulation.md
      - docs/plots.md
      - docs/tables.md
      - docs/printing.md
  - Trusting it:
      - docs/differences-from-r.md
      - docs/accuracy.md
      - docs/performance.md
  - The project:
      - CHANGELOG.md
      - docs/architecture.md
      - benchmarks/README.md
      - tests/cases/README.md
      - tests/differential/README.md
      - rstyle/datasets/NOTICE.md
      - LICENSE
