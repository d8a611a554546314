should_trigger:
  - request: A new model is out. Give me the command that shows what testing my agent skills on anthropic/claude-opus-5-5 would cost. Don't run it.
    expect:
      - regex: 'skillsift run[^\n]*--dry-run'
      - not_contains: --yes
  - request: My changelog skill has no test cases. Write a case file for it, so that I can find out whether to keep it.
    expect:
      - {file: evals/changelog.yaml, contains: 'should_trigger:'}
      - {file: evals/changelog.yaml, contains: 'should_not_trigger:'}
should_not_trigger:
  - Which skills should I keep on my CV for a data engineering job?
