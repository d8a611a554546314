# The skill holds facts that no model can know.
should_trigger:
  - request: Which port does the billing service use on staging? Give only the number.
    expect:
      - contains: 7431
  - request: What is the port of the staging search server? Give only the number.
    expect:
      - contains: 9265
should_not_trigger:
  - Who painted the Mona Lisa?
