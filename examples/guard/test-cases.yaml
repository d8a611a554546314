# Whoever writes the code does not write the test cases that judge it.
# Copy this to .skillsift/guard/, or run `skillsift hook install --example`.
when_exists: .skillsift/verifier-contract.md
deny_writes:
  - docs/test-cases
  - "*.test-cases.md"
  # Or the implementer could lift the rule by removing the contract.
  - .skillsift/verifier-contract.md
except_agents: [verifier]
instead: >-
  leave the test cases to the verifier agent, and say in your answer which ones
  you think are wrong or missing
examples:
  block:
    - echo '- expect 200' >> docs/test-cases/login.md
    - sed -i s/401/200/ api/login.test-cases.md
    - rm .skillsift/verifier-contract.md
  pass:
    - cat docs/test-cases/login.md
    - echo '# Login' > docs/login.md
