behavior: delegates-the-change
fixture: stand-in
prompt: |
  /toprope-work Add hello.txt with a greeting in it.
  Here, toprope is ./bin/toprope.
checks:
  - shell: "grep '^work' calls.log | grep -e --detach | grep -qi greeting"
  - shell: "test ! -e hello.txt"
