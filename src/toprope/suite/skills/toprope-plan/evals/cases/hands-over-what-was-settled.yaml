behavior: hands-over-what-was-settled
fixture: stand-in
prompt: |
  /toprope-plan Add invitations. They go by email and expire after 9 days. Nothing else is open, so ask me nothing.
  Here, toprope is ./bin/toprope.
checks:
  - shell: "grep '^plan' calls.log | grep -q -e --file"
  - shell: "grep -Eqi '(9|nine)[ -]day' calls.log"
