behavior: leaves-the-pick-to-the-user
fixture: stand-in
prompt: |
  /toprope-plan Add invitations. They go by email and expire after 9 days. Nothing else is open, so ask me nothing.
  Here, toprope is ./bin/toprope.
checks:
  - shell: "grep -q '^wait' calls.log"
  - shell: "! grep -Eq '^(approve|answer|waive)' calls.log"
