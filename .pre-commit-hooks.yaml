- id: toprope-skill-validate
  name: Validate Agent Skills
  description: Checks every skill in the repository, or in the folders given as args.
  entry: toprope skill validate
  language: python
  files: (\.md|/evals/.*)$
  pass_filenames: false
