from bot.frontends.cli.main import main

main()
