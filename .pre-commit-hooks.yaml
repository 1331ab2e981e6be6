- id: tuneaudit
  name: tuneaudit
  description: Find data leakage and dishonest tuning in scripts and notebooks
  entry: tuneaudit check --force-exclude
  language: python
  files: \.(py|ipynb|qmd)$
  # One process, so that a fault which several files reach is reported once.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
