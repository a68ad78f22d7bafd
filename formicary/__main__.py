from formicary.runners.cli.commands import main

main()
