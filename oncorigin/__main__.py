from oncorigin.cli import main

main()
