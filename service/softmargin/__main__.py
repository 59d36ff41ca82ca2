from softmargin.cli.main import main

main()
