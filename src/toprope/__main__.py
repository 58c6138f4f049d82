from toprope.cli.main import main

main()
