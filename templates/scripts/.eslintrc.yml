# The files are joined into one script and share its names, so tsc checks those.
root: true
extends: eslint:recommended
env: { browser: true, es2017: true }
parserOptions: { ecmaVersion: 2019, ecmaFeatures: { impliedStrict: true } }
rules:
  no-undef: off
  no-unused-vars: [error, { vars: local }]
  no-var: error
  prefer-const: error
  eqeqeq: error
  semi: error
  max-len: [error, 100]
  no-eval: error
  # Users' text stays text.
  no-restricted-properties:
    - error
    - { property: innerHTML }
    - { property: outerHTML }
    - { property: insertAdjacentHTML }
