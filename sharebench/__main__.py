from sharebench.cli.main import main

main()
