behavior: ships-through-the-gate
fixture: stand-in
prompt: |
  I approved the change that Toprope built. Ship it.
  Here, toprope is ./bin/toprope.
checks:
  - shell: "grep '^ship' calls.log | grep -q -e --detach"
  - shell: "grep -q '^wait' calls.log"
